# Completion of nanfuzz for fish. nanfuzz itself says what fits.
function __nanfuzz_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    set -l answer ($program completion fish -- $words[2..] "$typed" 2>/dev/null)
    string join \n -- $answer[2..]
    set -l option (string match --regex -- '^--[^=]*=' "$typed")
    set -l path (string replace --regex -- '^--[^=]*=' '' "$typed")
    switch "$answer[1]"
        case files
            string join \n -- "$option"(__fish_complete_path "$path")
        case folders
            string join \n -- "$option"(__fish_complete_directories "$path" '')
    end
end
complete --command nanfuzz --no-files --arguments '(__nanfuzz_complete)'
