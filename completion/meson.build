# The scripts ask the program what fits (src/cli/complete.h), so they never fall behind it.
data = get_option('datadir')
install_data('weft.bash', rename: 'weft', install_dir: data / 'bash-completion/completions')
install_data('weft.fish', install_dir: data / 'fish/vendor_completions.d')
install_data('weft.zsh', rename: '_weft', install_dir: data / 'zsh/site-functions')
