# Usage: awk -f markdown.awk TEMPLATE PAGE.md
# Prints the template, with the page in man(7) in place of its line @MANUAL@. It knows the Markdown that
# docs/ uses. A table becomes a list, since its cells are too long for 80 columns.

function replace(text, from, to,    at, done) {
    for (done = ""; (at = index(text, from)) > 0; text = substr(text, at + length(from)))
        done = done substr(text, 1, at - 1) to
    return done text
}

function escape(text) {
    text = replace(replace(text, "\\", "\\e"), "-", "\\-")
    return replace(replace(text, "'", "\\(aq"), "~", "\\(ti")
}

# Code and strong text in bold, and links as their words.
function inline(text,    link, parts, count, i) {
    while (match(text, /\[[^][]*\]\([^()]*\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 1)
        text = substr(text, 1, RSTART - 1) substr(link, 1, index(link, "]") - 1) substr(text, RSTART + RLENGTH)
    }
    count = split(escape(replace(text, "**", "`")), parts, "`")
    text = parts[1]
    for (i = 2; i <= count; i++)
        text = text (i % 2 ? "\\fR" : "\\fB") parts[i]
    return text
}

function put(line) {
    print (line ~ /^\./ ? "\\&" : "") line
}

function put_folded(text,    words, count, i, line) {
    count = split(text, words, " ")
    for (i = 1; i <= count; i++) {
        if (line != "" && length(line words[i]) >= 78) {
            put(line)
            line = ""
        }
        line = line (line == "" ? "" : " ") words[i]
    }
    if (line != "")
        put(line)
}

function open_block(request) {
    if (request != ".PP" || block != "heading")
        print request
    block = "text"
}

function cells_of(row, cells,    count, i) {
    count = split(replace(row, "\\|", "\001"), cells, / *\| */) - 2
    for (i = 1; i <= count; i++)
        cells[i] = inline(replace(cells[i + 1], "\001", "|"))
    return count
}

# With more than two columns, the later cells carry their headings.
function put_row(row,    cells, count, first, i, said) {
    count = cells_of(row, cells)
    first = cells[1] == "" ? 2 : 1
    open_block(".TP")
    put(cells[first])
    for (i = first + 1; i <= count; i++) {
        if (cells[i] == "")
            continue
        if (said++)
            print ".br"
        put_folded((count > 2 ? "\\fI" headings[i] ":\\fR " : "") cells[i])
    }
    block = "table"
}

FNR == NR && $0 == "@MANUAL@" { after = 1; next }
FNR == NR { if (after) ending = ending $0 "\n"; else print; next }

/^```/ && !code { open_block(".PP"); print ".RS 4\n.nf"; code = 1; next }
/^```/ { print ".fi\n.RE"; code = 0; block = ""; next }
code { put(escape($0)); next }

/^#+ / {
    level = index($0, " ") - 1
    title = substr($0, level + 2)
    if (level == 1)
        title = "Description"
    # Code cannot be put in capitals.
    if (title ~ /`/ || level > 2)
        print ".SS " escape(replace(title, "`", ""))
    else
        print ".SH " escape(toupper(title))
    block = "heading"
    next
}

/^$/ { if (block != "heading") block = ""; in_table = 0; next }
/^\|[-:| ]*$/ { next }
/^\|/ { if (in_table++) put_row($0); else cells_of($0, headings); next }
/^- / { open_block(".IP \\(bu 3"); put_folded(inline(substr($0, 3))); next }
/^[0-9]+\. / { open_block(".IP " $1 " 4"); put_folded(inline(substr($0, length($1) + 2))); next }

{
    if (block != "text")
        open_block(".PP")
    put_folded(inline($0))
}

END { printf "%s", ending }
