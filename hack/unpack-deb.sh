#!/usr/bin/env bash
# Usage: unpack-deb.sh DIR PACKAGE PROGRAM
# Makes DIR/PROGRAM from a package of Debian or Ubuntu. It needs no root, and changes nothing outside DIR.
set -euo pipefail
dir=$1 package=$2 program=$3
mkdir -p "$dir"/apt/{lists,archives}/partial
cd "$dir/apt"

apt=(apt-get -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD" -o Debug::NoLocking=true)
"${apt[@]}" update
"${apt[@]}" install --simulate --reinstall --no-install-recommends "$package" | awk '/^Inst / {print $2}' | xargs "${apt[@]}" download
for archive in *.deb; do
	dpkg-deb --extract "$archive" "$dir/root"
done
cd "$dir"
rm -r apt

cat > "$program" <<SCRIPT
#!/bin/sh
root=\$(dirname "\$(readlink -f "\$0")")/root
PYTHONPATH=\$root/usr/lib/python3/dist-packages exec "\$root/usr/bin/$program" "\$@"
SCRIPT
chmod +x "$program"
