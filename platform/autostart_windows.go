package platform

import "patchbay/platform/windows"

func readAutostart(id string) (string, error) { return windows.RunProgram(id) }

func writeAutostart(a Autostart) error { return windows.SetRun(a.ID, a.command()) }

func removeAutostart(id string) error { return windows.DeleteRun(id) }

func leaveOwnConsole() { windows.LeaveOwnConsole() }
