package settings

import (
	"context"

	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// secrets is the row for where secrets and logins are kept.
type secrets struct {
	row    fyne.CanvasObject
	note   *kit.Label
	badge  *kit.Badge
	button *kit.Button
	// offer is the store that the button changes to.
	offer string
}

// storeView is what the row says. An empty offer means that there is no change to offer.
type storeView struct {
	badge       string
	tone        kit.Tone
	note, offer string
}

func viewOf(store api.SecretStore) storeView {
	var v storeView
	switch {
	case store.Store == api.FileStore:
		v = storeView{"Encrypted file", kit.ToneWarning, "A file is weaker than the keychain, since its key lies beside it.", ""}
		if store.Keychain != api.KeychainMissing {
			v.offer = api.KeychainStore
		}
	case store.Keychain == api.KeychainMissing:
		v = storeView{"No keychain", kit.ToneBad, "Secrets and logins cannot be saved. Run a keychain, such as GNOME Keyring or KeePassXC, or use a file.", api.FileStore}
	case store.Keychain == api.KeychainLocked:
		v = storeView{"Keychain locked", kit.ToneWarning, "It asks for your password when a server next needs a secret.", ""}
	default:
		v = storeView{"Keychain", kit.ToneGood, "Secrets and logins are kept in the system's keychain.", ""}
	}
	if store.Fixed {
		v.note, v.offer = v.note+" PATCHBAY_SECRETS has chosen this.", ""
	}
	return v
}

// offers word the change to each store.
var offers = map[string]struct{ button, title, consequence string }{
	api.FileStore: {
		"Use a file", "Keep secrets in an encrypted file?",
		"This is weaker than a keychain: the key lies beside the file, so any program that runs as you can read them.",
	},
	api.KeychainStore: {"Use the keychain", "Keep secrets in the keychain?", "The system then guards them."},
}

func newSecrets(p *pane) *secrets {
	s := &secrets{note: kit.NewParagraph(""), badge: kit.NewBadge("", kit.ToneMuted)}
	s.button = kit.NewButton("", nil, func() { s.ask(p, s.offer) })
	s.button.Hide()
	s.row = kit.Setting("Secrets", s.note, s.badge, s.button)
	return s
}

func (s *secrets) show(store api.SecretStore) {
	v := viewOf(store)
	s.offer = v.offer
	s.note.SetText(v.note)
	s.badge.Set(v.badge, v.tone)
	s.button.SetText(offers[v.offer].button + "…")
	kit.SetVisible(s.button, v.offer != "")
}

func (s *secrets) ask(p *pane, store string) {
	offer := offers[store]
	dialog := &kit.Dialog{
		Title: offer.title,
		Body:  kit.NewParagraph(offer.consequence + " Those already saved are not moved: enter them, and log in, again."),
	}
	dialog.Confirm = kit.NewButton(offer.button, nil, func() {
		dialog.Close()
		p.change(s.button, func(ctx context.Context) error { return p.env.Gateway.SetSecretStore(ctx, store) }, p.env.Report)
	}).Primary()
	p.env.Open(dialog)
}
