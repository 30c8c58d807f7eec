# shellcheck shell=bash
# What the tests of faults need. Source this file after setup.sh.
#
#   faults_quick_tools   for tests/production/{disk,faults,saved-files}.test.mjs
#   faults_peer_tools    for tests/production/peers/{faults,schemathesis}.test.mjs; needs use_python

SCHEMATHESIS=4.32.5

faults_quick_tools() {
  need unshare util-linux util-linux
  need nsenter util-linux util-linux
}

faults_peer_tools() {
  npm_install tests/models
  npm_install tests/integrations
  # In an environment of its own, to keep its many packages from the tests of Python projects.
  local folder=$TOOLS/schemathesis-$SCHEMATHESIS
  export PATH=$PATH:$folder/bin
  [[ -x $folder/bin/schemathesis ]] && return
  { python3 -m venv "$folder" &&
    "$folder/bin/pip" install --quiet --disable-pip-version-check "schemathesis==$SCHEMATHESIS"; } ||
    fail "pip could not install Schemathesis"
}
