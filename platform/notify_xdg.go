//go:build unix && !darwin

package platform

import "patchbay/platform/unix"

func newNotificationService(o NotifierOptions) notificationService {
	return &unix.BusNotifier{Name: o.Name, Icon: o.Icon, Clicked: o.Clicked}
}
