# The shells' scripts: for `nanfuzz completion` to print, and where each shell looks for them.
set(shells "${PROJECT_SOURCE_DIR}/harness/cli/shells")
nanfuzz_stage_files(shell_files "${shells}" ${NANFUZZ_HOME}/shells nanfuzz.bash nanfuzz.zsh nanfuzz.fish)
install(FILES "${shells}/nanfuzz.bash" DESTINATION share/bash-completion/completions RENAME nanfuzz
  COMPONENT completion)
install(FILES "${shells}/nanfuzz.zsh" DESTINATION share/zsh/site-functions RENAME _nanfuzz
  COMPONENT completion)
install(FILES "${shells}/nanfuzz.fish" DESTINATION share/fish/vendor_completions.d
  COMPONENT completion)
