# shellcheck shell=bash
# Bash completion for spvd and spv-cli. Options are read from --help.

_spvd_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_spvd() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s || return

    case $prev in
    --network) _spvd_offer 'main testnet3 testnet4 signet regtest' ;;
    --source) _spvd_offer 'auto bloom filters blocks' ;;
    --format) _spvd_offer 'text json' ;;
    --since) _spvd_offer 'now unused' ;;
    --notify) _spvd_offer 'seen confirmed settled reorged replaced expired synced warning' ;;
    --datadir) _filedir -d ;;
    --conf | --file | --*-file) _filedir ;;
    *)
        local commands='status watch unwatch list events history balance coins derive proof verify
            filter peers rescan skip stop'
        if [[ $cur == -* ]]; then
            _spvd_offer "$("$1" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' | sort -u)"
        elif [[ ${1##*/} == spv-cli ]]; then
            local word command
            for word in "${words[@]:1:cword-1}"; do
                for command in $commands; do
                    [[ $word == "$command" ]] && return
                done
            done
            _spvd_offer "$commands"
        fi
        ;;
    esac
}

complete -F _spvd spvd spv-cli
