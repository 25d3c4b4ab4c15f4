# Sourced by the other scripts.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
# The ROS wheels leave this mark for child processes; one from another venv would mislead ours.
unset _ROS_WHEELS_BOOTSTRAP_COMPLETE
# launch_pytest does not work with pytest 8.4 or later.
test_tools=('pytest>=7,<8.4' pyyaml)

say() { echo "deeptrack: $*" >&2; }

# Installs system packages. Fails, saying what is needed, where that cannot be done.
apt_install() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  say "installing $* with apt"
  { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null; } ||
    { say "could not install $*; install them, then run this again"; return 1; }
}
