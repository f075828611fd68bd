package platform

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// What can keep a tray icon from showing.
var (
	ErrNoDisplay  = errors.New("there is no display")
	ErrNoBus      = errors.New("there is no D-Bus session bus, which the tray icon needs")
	ErrNoTrayHost = errors.New("this desktop has no tray to show an icon in")
)

// TrayKind is the system service behind the tray, which decides the form of
// icons and labels.
type TrayKind int

// The kinds of tray. Tray is the one of this system.
const (
	TrayStatusNotifier   TrayKind = iota // Linux and the BSDs, over D-Bus
	TrayNotificationArea                 // Windows
	TrayMenuBar                          // macOS
)

// desktopTimeout bounds each wait for a display server, a bus or a clipboard.
const desktopTimeout = 5 * time.Second

// CheckDisplay returns nil if the environment offers a display, or else an error
// that matches ErrNoDisplay.
func CheckDisplay() error {
	if err := findDisplay(); err != nil {
		return fmt.Errorf("%w (%w)", ErrNoDisplay, err)
	}
	return nil
}

// CheckDesktop returns nil if a tray icon can be shown, or else an error that
// matches ErrNoDisplay, ErrNoBus or ErrNoTrayHost. It starts no bus.
func CheckDesktop() error {
	if err := CheckDisplay(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), desktopTimeout)
	defer cancel()
	switch found, err := findTrayHost(ctx); {
	case err != nil:
		return fmt.Errorf("%w (%w)", ErrNoBus, err)
	case !found && Tray == TrayStatusNotifier:
		return fmt.Errorf("%w (GNOME needs the AppIndicator extension)", ErrNoTrayHost)
	case !found:
		return ErrNoTrayHost
	}
	return nil
}

// LeaveOwnConsole closes the console that Windows opens for a program started
// at login or by a double click. Elsewhere, and in a terminal, it does nothing.
func LeaveOwnConsole() { leaveOwnConsole() }

// AwaitTrayHost is CheckDesktop, which waits up to patience for a panel that is late.
func AwaitTrayHost(ctx context.Context, patience time.Duration) error {
	return awaitTrayHost(ctx, patience, CheckDesktop)
}

func awaitTrayHost(ctx context.Context, patience time.Duration, check func() error) error {
	const poll = 250 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check()
		if !errors.Is(err, ErrNoTrayHost) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(poll):
		}
	}
}
