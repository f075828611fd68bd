package platform

import (
	"context"
	"fmt"
)

// Notification is a message on the desktop. Its text is never taken for markup.
type Notification struct {
	// Key names it to Withdraw, and to the function that hears of clicks.
	Key         string
	Title, Body string
}

// NotifierOptions say whose notifications they are.
type NotifierOptions struct {
	Name string
	// Icon is a small PNG.
	Icon []byte
	// Clicked must not block. On macOS it is never called.
	Clicked func(key string)
}

// Notifier shows the system's own notifications. One goroutine uses it. On
// Windows they come from the tray icon, which must be showing.
type Notifier struct{ service notificationService }

type notificationService interface {
	Show(ctx context.Context, key, title, body string) error
	Withdraw(ctx context.Context, key string)
	Close()
}

// NewNotifier contacts nothing until the first notification. Close must follow.
func NewNotifier(o NotifierOptions) Notifier { return Notifier{newNotificationService(o)} }

// Show returns once the system has taken the notification.
func (n Notifier) Show(ctx context.Context, note Notification) error {
	ctx, cancel := context.WithTimeout(ctx, desktopTimeout)
	defer cancel()
	if err := n.service.Show(ctx, note.Key, note.Title, note.Body); err != nil {
		return fmt.Errorf("cannot show a notification: %w", err)
	}
	return nil
}

// Withdraw takes a notification off the screen, where the system allows that.
func (n Notifier) Withdraw(ctx context.Context, key string) {
	ctx, cancel := context.WithTimeout(ctx, desktopTimeout)
	defer cancel()
	n.service.Withdraw(ctx, key)
}

// Close ends the hearing of clicks. What is on the screen stays.
func (n Notifier) Close() { n.service.Close() }
