@echo off
rem Removes what install.cmd installed.
rem Usage: uninstall.cmd [--delete-history or --keep-history]
setlocal
set "target=%LOCALAPPDATA%\Programs\ZCode Advisor"
if not exist "%target%\zcode-advisor.exe" goto remove

"%target%\zcode-advisor.exe" uninstall --all %*
if errorlevel 1 goto failed
"%target%\zcode-advisor.exe" installer remove-shortcuts-and-path
"%target%\zcode-advisor.exe" installer retire

:remove
rem This script may lie in that folder. The empty goto ends it, and the rest of the line still runs.
(goto) 2>nul & cd /d "%USERPROFILE%" & if exist "%target%" rmdir /s /q "%target%"

:failed
pause
exit /b 1
