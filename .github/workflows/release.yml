name: Release

# A tag publishes. A manual run only uploads the packages to the run.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm # Ubuntu has Chromium only as a snap
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: The tag names this version
        if: github.event_name == 'push'
        run: grep -Fx "__version__ = \"${GITHUB_REF_NAME#v}\"" companion/__init__.py
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: .ci/run

  build:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: x86_64-manylinux_2_35 } # the package needs this system's glibc or a newer
          - { runner: windows-2025, platform: x86_64-pc-windows-msvc }
          - { runner: macos-15, platform: aarch64-apple-darwin }
          - { runner: macos-15-intel, platform: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      MACOSX_DEPLOYMENT_TARGET: "13.0" # or uv picks wheels that need the runner's own macOS
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - name: Build, and check each archive
        run: |
          python -m pip install uv==0.13.15
          python -m uv pip install --system --python-platform ${{ matrix.platform }} --group build --editable .
          python packaging/build.py

      - name: Run install.sh, twice
        if: runner.os != 'Windows'
        run: |
          tar -xf dist/*.tar.gz -C "$RUNNER_TEMP"
          sh "$RUNNER_TEMP"/zcode-advisor-*/install.sh --add-to-path --no-launch
          sh "$RUNNER_TEMP"/zcode-advisor-*/install.sh --no-launch
          python packaging/trial.py ~/.local/bin/zcode-advisor
          ~/.local/share/zcode-advisor/install.sh --uninstall --delete-history
          test ! -e ~/.local/bin/zcode-advisor

      - name: Mount the DMG, and drag the app to Applications
        if: runner.os == 'macOS'
        run: |
          app="ZCode Advisor.app"
          hdiutil attach dist/*.dmg -nobrowse -mountpoint /Volumes/smoke
          if "/Volumes/smoke/$app/Contents/MacOS/zcode-advisor" install; then
            echo "It registered from the disk image."
            exit 1
          fi
          ditto "/Volumes/smoke/$app" "/Applications/$app"
          hdiutil detach /Volumes/smoke -force
          python packaging/trial.py "/Applications/$app/Contents/MacOS/zcode-advisor"

      - name: Run setup.exe and install.cmd, each twice
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          $folder = "$env:LOCALAPPDATA\Programs\ZCode Advisor"
          function Invoke-Silently($program) {
            $process = Start-Process $program /S -Wait -PassThru
            if ($process.ExitCode) { throw "$program exited with code $($process.ExitCode)" }
          }

          1..2 | ForEach-Object { Invoke-Silently (Get-Item dist\*-setup.exe).FullName }
          python packaging/trial.py "$folder\zcode-advisor.exe"
          Invoke-Silently "$folder\Uninstall ZCode Advisor.exe"
          if (Test-Path $folder) { throw "The uninstaller left $folder" }

          Expand-Archive (Get-Item dist\*.zip).FullName $env:RUNNER_TEMP
          $unpacked = (Get-Item $env:RUNNER_TEMP\zcode-advisor-*).FullName
          1..2 | ForEach-Object { & "$unpacked\install.cmd" --no-path --no-launch }
          python packaging/trial.py "$folder\zcode-advisor.exe"
          & "$unpacked\uninstall.cmd" --delete-history
          if (Test-Path $folder) { throw "uninstall.cmd left $folder" }

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: dist/
          if-no-files-found: error

  publish:
    needs: build
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check ./*.sha256
          if [[ "$GITHUB_REF_NAME" =~ (a|b|rc|dev)[0-9]+$ ]]; then is_prerelease=true; else is_prerelease=false; fi
          gh release create "$GITHUB_REF_NAME" ./* --verify-tag --generate-notes --prerelease="$is_prerelease"
