# Completion of kmedic for fish. The program itself knows the candidates.

function __kmedic_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~/' "$HOME/" $words[1])
    set -l answer (command $program --complete $words[2..] "$typed" 2>/dev/null)

    switch "$answer[1]"
        case files folders
            set -l option (string match --regex -- '^--[^=]*=' "$typed")
            set -l path (string replace --regex -- '^--[^=]*=' '' "$typed")
            if test $answer[1] = files
                string join \n -- "$option"(__fish_complete_path "$path")
            else
                string join \n -- "$option"(__fish_complete_directories "$path")
            end
        case words
            string join \n -- $answer[2..]
    end
end

complete --command kmedic --no-files --arguments '(__kmedic_complete)'
