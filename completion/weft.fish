# Completion of weft for fish. The program itself says what fits.

function __weft_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l current (string unescape -- $typed)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l answer ($program __complete $words[2..] "$current" 2>/dev/null)

    set -l flag (string match --regex -- '^--[^=]*=' "$typed")
    set -l path (string replace --regex -- '^--[^=]*=' '' "$typed")
    switch "$answer[1]"
        case words
            string join \n -- $answer[2..]
        case files
            string join \n -- "$flag"(__fish_complete_path "$path")
        case folders
            string join \n -- "$flag"(__fish_complete_directories "$path")
        case 'command *'
            set -l start (math (string split ' ' $answer[1])[2] + 2)
            complete --do-complete (string join ' ' -- (string escape -- $words[$start..]) "$typed")
    end
end

complete --command weft --no-files --arguments '(__weft_complete)'
