#!/bin/sh
# Installs or upgrades ZCode Advisor for this user, on macOS or Linux. It needs no administrator's rights.
set -eu

say() {
    case "${LC_ALL:-${LC_MESSAGES:-${LANG:-}}}" in
        zh*) printf '%s\n' "$2" ;;
        *) printf '%s\n' "$1" ;;
    esac
}

usage() {
    say "Usage: install.sh [--add-to-path | --no-path] [--no-launch]
       install.sh --uninstall [--delete-history | --keep-history]" \
        "用法：install.sh [--add-to-path | --no-path] [--no-launch]
      install.sh --uninstall [--delete-history | --keep-history]"
}

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
folder="$HOME/.local/share/zcode-advisor"
if [ "$(uname)" = Darwin ]; then
    app="$HOME/Applications/ZCode Advisor.app"
    command=Contents/MacOS/zcode-advisor
else
    app="$folder/app"
    command=zcode-advisor
fi

if [ "${1:-}" = --uninstall ]; then
    shift
    if [ -x "$app/$command" ]; then
        "$app/$command" uninstall --all "$@"
        "$app/$command" installer remove-shortcuts-and-path
        "$app/$command" installer retire || true
    fi
    rm -rf "$app" "$folder/install.sh"
    rmdir "$folder" 2>/dev/null || true
    say "The program is removed." "程序已删除。"
    exit
fi

path_step=offer-path
launch=yes
for option in "$@"; do
    case "$option" in
        --add-to-path) path_step=add-to-path ;;
        --no-path) path_step= ;;
        --no-launch) launch= ;;
        -h | --help) usage && exit ;;
        *) usage >&2 && exit 2 ;;
    esac
done

source="$here/$(basename "$app")"
if [ ! -x "$source/$command" ]; then
    say "The program is not beside this script. Unpack the whole archive, and run the install.sh in it." \
        "此脚本旁边没有程序文件。请完整解压安装包，再运行其中的 install.sh。" >&2
    exit 1
fi

# The new copy must be whole, and must run on this machine, before the old one is touched.
mkdir -p "$folder" "$(dirname "$app")"
draft=$(mktemp -d "$(dirname "$app")/.zcode-advisor.XXXXXX")
trap 'rm -rf "$draft"' EXIT
trap 'exit 1' HUP INT TERM
cp -RP "$source" "$draft/new"
cp "$here/install.sh" "$draft"
if [ "$(uname)" = Darwin ]; then
    # Running this script is your approval. With the download's mark, macOS would run the app from a temporary place.
    xattr -dr com.apple.quarantine "$draft/new" 2>/dev/null || true
fi
"$draft/new/$command" --version >/dev/null

if [ -e "$app" ]; then
    # This stops the controller, the tray icon and the windows. A damaged copy is replaced all the same.
    "$app/$command" installer retire 2>/dev/null || true
    mv "$app" "$draft/old"
fi
mv "$draft/new" "$app"
mv "$draft/install.sh" "$folder"

"$app/$command" installer add-shortcuts
if [ "$path_step" ]; then
    "$app/$command" installer "$path_step" || true # it says what is left to do
fi
say "To remove it: sh \"$folder/install.sh\" --uninstall" "如需卸载：sh \"$folder/install.sh\" --uninstall"
if [ "$launch" ]; then
    "$app/$command" launch || true # it says why, and the install stands
fi
