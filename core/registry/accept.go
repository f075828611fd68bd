package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"patchbay/core/api"
	"patchbay/core/bundle"
)

// PreviewOffer says what the choices come to. It opens no keychain.
func (s *Service) PreviewOffer(_ context.Context, id string, choices api.OfferChoices) (api.OfferPreview, error) {
	o, err := s.held(id)
	if err != nil {
		return api.OfferPreview{}, err
	}
	return s.preview(o.recipe.fill(choices.Values), o.nameFor(choices))
}

func (o *offer) nameFor(choices api.OfferChoices) string {
	return cmp.Or(strings.TrimSpace(choices.Name), o.Name)
}

func (s *Service) preview(f *filled, name string) (api.OfferPreview, error) {
	preview := api.OfferPreview{Command: f.shown(), Faults: f.faults}
	if utf8.RuneCountInString(preview.Command) > maxShown || strings.Count(preview.Command, "\n") >= maxShownLines {
		return api.OfferPreview{Faults: f.faults, Fault: "Its command is longer than the limit of 8,000 characters or 200 lines."}, nil
	}
	form, err := f.form(name, noneTaken)
	if err != nil {
		return preview, err
	}
	checked, err := s.entries.Check(form)
	for _, finding := range checked.Findings {
		switch {
		case finding.Severity != api.Invalid:
		case finding.Field.Key == api.FieldName:
			preview.NameFault = finding.Message
		case len(f.faults) == 0:
			preview.Fault = cmp.Or(preview.Fault, finding.Message)
		}
	}
	return preview, err
}

func noneTaken(string) bool { return false }

// AcceptOffer adds the server that was shown, with its secrets and its bundle, or nothing at all.
func (s *Service) AcceptOffer(ctx context.Context, id string, choices api.OfferChoices) (api.OfferAdded, error) {
	s.accepting.Lock()
	defer s.accepting.Unlock()
	o, err := s.held(id)
	if err != nil {
		return api.OfferAdded{}, err
	}
	form, err := s.agreedForm(ctx, o, choices)
	if err == nil {
		err = o.unpack(ctx)
	}
	if err != nil {
		return api.OfferAdded{}, err
	}
	saved, err := s.entries.Save(ctx, form)
	if err != nil {
		return api.OfferAdded{}, errors.Join(err, os.RemoveAll(o.site.folder)) // With no bundle, that is nothing.
	}
	return api.OfferAdded{Name: saved.Name, Secrets: saved.Secrets}, s.CloseOffer(ctx, id)
}

func (o *offer) unpack(ctx context.Context) error {
	if o.archive.Bundle == nil {
		return nil
	}
	err := o.archive.Unpack(ctx, o.site.folder, o.site.program)
	if fault, ok := errors.AsType[*bundle.Error](err); ok {
		return unusable("%s", fault.Message)
	} else if err != nil {
		return fmt.Errorf("cannot unpack the bundle, so nothing was added: %w", err)
	}
	return nil
}

func (s *Service) agreedForm(ctx context.Context, o *offer, choices api.OfferChoices) (api.Entry, error) {
	f, name := o.recipe.fill(choices.Values), o.nameFor(choices)
	preview, err := s.preview(f, name)
	switch {
	case err != nil:
		return api.Entry{}, err
	case len(preview.Faults) > 0:
		key := slices.Min(slices.Collect(maps.Keys(preview.Faults)))
		return api.Entry{}, unusable("the setting %.100q is not valid\n%s", key, preview.Faults[key])
	case !preview.IsReady():
		return api.Entry{}, unusable("the entry is not valid\n%s", cmp.Or(preview.NameFault, preview.Fault))
	case preview.Command != choices.Shown:
		return api.Entry{}, refuse(http.StatusPreconditionFailed, "the command is not the one that was shown, so nothing was added")
	}
	form, err := f.form(name, noneTaken)
	if err != nil || len(form.Secrets) == 0 {
		return form, err
	}
	taken, err := s.secretNames(ctx)
	if err != nil {
		return form, fmt.Errorf("cannot store its secrets, so nothing was added: %w", err)
	}
	return f.form(name, func(secret string) bool { return slices.Contains(taken, secret) })
}

// secretNames are those that are stored, and those that an entry waits for.
func (s *Service) secretNames(ctx context.Context) ([]string, error) {
	names, err := s.entries.Secrets.Names(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := s.entries.Config.Entries()
	for _, e := range entries {
		for _, use := range e.Secrets() {
			names = append(names, use.Name)
		}
	}
	return names, err
}
