@echo off
rem Removes what install.cmd installed.
rem Usage: uninstall.cmd [--delete-history or --keep-history]
setlocal
set "target=%LOCALAPPDATA%\Programs\ZCode Advisor"
if /i not "%~dp0"=="%target%\" goto uninstall

rem A script can't remove the folder that it runs from, so a copy takes over.
copy /y "%~f0" "%TEMP%\uninstall-zcode-advisor.cmd" >nul
endlocal
cd /d "%USERPROFILE%"
"%TEMP%\uninstall-zcode-advisor.cmd" %*
exit /b 1

:uninstall
if not exist "%target%\zcode-advisor.exe" goto remove
"%target%\zcode-advisor.exe" uninstall --all %*
if %errorlevel% neq 0 goto failed
"%target%\zcode-advisor.exe" installer remove-shortcuts-and-path
"%target%\zcode-advisor.exe" installer retire

:remove
if exist "%target%" rmdir /s /q "%target%"
if not exist "%target%" exit /b 0

:failed
pause
exit /b 1
