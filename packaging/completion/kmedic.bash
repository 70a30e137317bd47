# Completion of kmedic for bash. The program itself knows the candidates.

_kmedic() {
    # bash splits words at = and :, so pieces with no space between them are joined again.
    local line=${COMP_LINE:0:COMP_POINT} piece words=()
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ ${#words[@]} = 0 || $line = [[:space:]]* ]]; then
            words+=("")
            line=${line#"${line%%[![:space:]]*}"}
        fi
        words[-1]+=${line:0:${#piece}}
        line=${line:${#piece}}
    done

    local kind candidate
    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r candidate _; do
            COMPREPLY+=("$candidate")
        done
    } < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)

    case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
}

complete -F _kmedic kmedic
