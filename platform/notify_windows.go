package platform

import "patchbay/platform/windows"

func newNotificationService(o NotifierOptions) notificationService {
	return &windows.Balloons{Clicked: o.Clicked}
}
