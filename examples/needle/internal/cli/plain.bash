
# The functions above need two from the bash-completion package. These stand in
# where it is not loaded, and give way to it if it is loaded later.
if ! declare -F _get_comp_words_by_ref >/dev/null; then
    __needle_init_completion() {
        COMPREPLY=()
        words=("${COMP_WORDS[@]}") cword=$COMP_CWORD
        cur=${words[cword]} prev=${words[cword - 1]}
    }
    _filedir() {
        [[ $1 == -d ]] || return
        compopt -o dirnames 2>/dev/null
    }
fi
