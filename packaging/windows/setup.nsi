; The Windows installer: for this user alone, so it needs no administrator's rights.
; packages.py defines APP (the frozen folder), ICON, OUTPUT, VERSION, NUMERIC_VERSION and COPYRIGHT.
; setup.exe /S installs in silence; /PATH also puts the command on PATH; /D=FOLDER comes last.

Unicode true
; The makers' build of NSIS for Windows has only 32-bit stubs, which install the same files.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!endif

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include Sections.nsh

!define NAME "ZCode Advisor"
!define COMMAND "$INSTDIR\zcode-advisor.exe"
!define LAUNCHER "$INSTDIR\${NAME}.exe"
!define UNINSTALLER "$INSTDIR\Uninstall ${NAME}.exe"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\zcode-advisor"

Name "${NAME}"
OutFile "${OUTPUT}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
AllowSkipFiles off
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_FUNCTION Launch
!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString DesktopText ${LANG_ENGLISH} "Desktop shortcut"
LangString DesktopText ${LANG_SIMPCHINESE} "桌面快捷方式"
LangString PathText ${LANG_ENGLISH} "Put the command on PATH"
LangString PathText ${LANG_SIMPCHINESE} "将命令加入 PATH"
LangString InUseText ${LANG_ENGLISH} "Files in $INSTDIR are in use. Quit ${NAME}, then try again."
LangString InUseText ${LANG_SIMPCHINESE} "$INSTDIR 中的文件正在使用。请退出 ${NAME} 后重试。"
LangString HistoryText ${LANG_ENGLISH} "Also delete the advisor's history? Your settings are kept either way."
LangString HistoryText ${LANG_SIMPCHINESE} "是否同时删除顾问的历史记录？无论如何，你的设置都会保留。"
LangString EntriesText ${LANG_ENGLISH} "Some entries could not be removed from ZCode or another host. Remove the program anyway?"
LangString EntriesText ${LANG_SIMPCHINESE} "未能从 ZCode 或其他宿主中移除部分条目。仍要删除程序吗？"

VIProductVersion "${NUMERIC_VERSION}.0"
VIAddVersionKey /LANG=0 CompanyName "${NAME}"
VIAddVersionKey /LANG=0 ProductName "${NAME}"
VIAddVersionKey /LANG=0 ProductVersion "${VERSION}"
VIAddVersionKey /LANG=0 FileDescription "${NAME} Setup"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright "${COPYRIGHT}"

; Runs the installed command with no console, and leaves its exit code in $0.
!macro Ask ARGUMENTS
  nsExec::Exec '"${COMMAND}" ${ARGUMENTS}'
  Pop $0
!macroend

; Only our own files go, by name: /D may have named a folder that holds others.
!macro RemoveProgram
  ${If} ${FileExists} "${COMMAND}"
    ; This stops the controller, the tray icon and the windows, and renames the command to retired.exe.
    !insertmacro Ask "installer retire"
  ${EndIf}
  StrCpy $1 0
  ${Do}
    ClearErrors
    Delete "${COMMAND}"
    Delete "${LAUNCHER}"
    Delete "$INSTDIR\retired.exe"
    ${If} ${FileExists} "$INSTDIR\_internal\*.*"
      RMDir /r "$INSTDIR\_internal"
    ${EndIf}
    ${IfNot} ${Errors}
      ${Break}
    ${EndIf}
    ; An antivirus may hold a file for a moment after its process has ended.
    IntOp $1 $1 + 1
    ${If} $1 < 10
      Sleep 500
    ${ElseIf} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(InUseText)" /SD IDCANCEL IDCANCEL`
      Abort
    ${EndIf}
  ${Loop}
!macroend

Section "${NAME}"
  SectionIn RO
  ${If} ${FileExists} "${COMMAND}"
  ${OrIf} ${FileExists} "${LAUNCHER}"
  ${OrIf} ${FileExists} "${UNINSTALLER}"
    !insertmacro RemoveProgram
  ${EndIf}
  ; The programs come last, so that no hook starts half an app.
  SetOutPath "$INSTDIR\_internal"
  File /r "${APP}\_internal\*"
  SetOutPath "$INSTDIR"
  File "${APP}\*.exe"
  WriteUninstaller "${UNINSTALLER}"

  WriteRegStr HKCU "${ENTRY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "${LAUNCHER}"
  WriteRegStr HKCU "${ENTRY}" Publisher "${NAME}"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"${UNINSTALLER}"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1

  ; From here on, shortcuts and programs start in the home folder: a process in ours would keep it from being removed.
  SetOutPath "$PROFILE"
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "${LAUNCHER}"
  CreateShortcut "$SMPROGRAMS\${NAME} Settings.lnk" "${LAUNCHER}" panel
SectionEnd

Section "$(DesktopText)"
  CreateShortcut "$DESKTOP\${NAME}.lnk" "${LAUNCHER}"
SectionEnd

Section /o "$(PathText)" OnPath
  !insertmacro Ask "installer add-to-path"
SectionEnd

Function .onInit
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 /PATH $1
  ${IfNot} ${Errors}
    !insertmacro SelectSection ${OnPath}
  ${EndIf}
FunctionEnd

Function Launch
  Exec '"${LAUNCHER}"'
FunctionEnd

Section Uninstall
  SetOutPath "$PROFILE"
  ${If} ${FileExists} "${COMMAND}"
    ${If} ${Cmd} `MessageBox MB_YESNO|MB_ICONQUESTION|MB_DEFBUTTON2 "$(HistoryText)" /SD IDNO IDYES`
      !insertmacro Ask "uninstall --all --delete-history"
    ${Else}
      !insertmacro Ask "uninstall --all --keep-history"
    ${EndIf}
    ${If} $0 != 0
    ${AndIf} ${Cmd} `MessageBox MB_YESNO|MB_ICONEXCLAMATION "$(EntriesText)" /SD IDYES IDNO`
      Abort
    ${EndIf}
    !insertmacro Ask "installer remove-shortcuts-and-path"
  ${EndIf}
  !insertmacro RemoveProgram
  ; By name too, in case the command could not run.
  Delete "$SMPROGRAMS\${NAME}.lnk"
  Delete "$SMPROGRAMS\${NAME} Settings.lnk"
  Delete "$DESKTOP\${NAME}.lnk"
  Delete "${UNINSTALLER}"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
