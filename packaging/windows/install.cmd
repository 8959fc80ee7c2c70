@echo off
rem Installs or upgrades ZCode Advisor for this user. It needs no administrator's rights.
rem Usage: install.cmd [--add-to-path or --no-path] [--no-launch]
setlocal
set "source=%~dp0"
set "target=%LOCALAPPDATA%\Programs\ZCode Advisor"
set "path_step=offer-path"
set "launch=yes"

:option
if "%~1"=="" goto install
if "%~1"=="--add-to-path" set "path_step=add-to-path" & goto next
if "%~1"=="--no-path" set "path_step=" & goto next
if "%~1"=="--no-launch" set "launch=" & goto next
echo install.cmd [--add-to-path ^| --no-path] [--no-launch]
exit /b 2
:next
shift
goto option

:install
if not exist "%source%app\zcode-advisor.exe" goto not_unpacked
rem The new copy must run on this machine before the old one is touched.
"%source%app\zcode-advisor.exe" --version >nul
if %errorlevel% neq 0 goto failed

rem This stops the controller, the tray icon and the windows, whose files Windows would not let us replace.
if exist "%target%\zcode-advisor.exe" "%target%\zcode-advisor.exe" installer retire
if exist "%target%\_internal" rmdir /s /q "%target%\_internal"
if exist "%target%\retired.exe" del "%target%\retired.exe"
if exist "%target%\_internal" goto failed

rem The programs come last, so that no hook starts half an app.
mkdir "%target%\_internal"
xcopy "%source%app\_internal" "%target%\_internal" /e /i /q /y >nul
if %errorlevel% neq 0 goto failed
copy /y "%source%uninstall.cmd" "%target%\Uninstall ZCode Advisor.cmd" >nul
copy /y "%source%app\ZCode Advisor.exe" "%target%" >nul
if %errorlevel% neq 0 goto failed
copy /y "%source%app\zcode-advisor.exe" "%target%" >nul
if %errorlevel% neq 0 goto failed

"%target%\zcode-advisor.exe" installer add-shortcuts
if %errorlevel% neq 0 goto failed
if defined path_step "%target%\zcode-advisor.exe" installer %path_step%
if defined launch start "" /d "%USERPROFILE%" "%target%\ZCode Advisor.exe"
exit /b 0

:not_unpacked
chcp 65001 >nul
echo Extract the whole zip first, and run the install.cmd in it.
echo 请先完整解压 zip 文件，再运行其中的 install.cmd。
pause
exit /b 1

:failed
chcp 65001 >nul
echo The install failed. Quit ZCode Advisor, check the free disk space and your antivirus, and try again.
echo 安装失败。请退出 ZCode Advisor，检查磁盘剩余空间和杀毒软件后重试。
pause
exit /b 1
