package platform

import (
	"context"
	"syscall"

	"patchbay/platform/windows"
)

// Tray is this system's kind of tray.
const Tray = TrayNotificationArea

const programSuffix = ".exe"

func windowAttributes() *syscall.SysProcAttr { return windows.WithoutConsole() }

func findDisplay() error { return windows.FindDisplay() }

func findTrayHost(context.Context) (bool, error) { return windows.HasTaskbar(), nil }
