package platform

import "patchbay/platform/unix"

func newNotificationService(o NotifierOptions) notificationService {
	return unix.ScriptNotifier{Name: o.Name}
}
