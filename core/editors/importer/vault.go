package importer

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"patchbay/core/config"
	"patchbay/core/editors/dialect"
	"patchbay/core/secret"
)

// vault is the secret store as one import sees it. It asks for each name once, and no more after a fault.
type vault struct {
	secrets *secret.Store
	held    []config.RawEntry
	// names are all that the store has, and values those that were read.
	names  []string
	values map[string]string
	// claimed are the names that the plan uses, with "" for a value that is still to come.
	claimed map[string]string
	// stored are the names that store has newly set.
	stored    []string
	isChecked bool
	fault     error
	// isUnused means that nothing is to be stored.
	isUnused bool
}

func newVault(secrets *secret.Store, held []config.RawEntry, isUnused bool) *vault {
	return &vault{secrets: secrets, held: held, isUnused: isUnused, values: map[string]string{}, claimed: map[string]string{}}
}

func (v *vault) get(ctx context.Context, name string) string {
	if !v.isChecked {
		v.names, v.fault = v.secrets.Names(ctx)
		v.isChecked = true
	}
	value, isKnown := v.values[name]
	if isKnown || v.fault != nil || !slices.Contains(v.names, name) {
		return value
	}
	value, err := v.secrets.Named(ctx, name)
	if !errors.Is(err, secret.ErrNotFound) {
		v.fault = err
	}
	v.values[name] = value
	return value
}

// expand puts the secrets' values into a text, and tells whether it had them all.
func (v *vault) expand(ctx context.Context, written string) (text string, isRead bool) {
	isRead = true
	text = stored.ReplaceAllStringFunc(written, func(reference string) string {
		value := v.get(ctx, stored.FindStringSubmatch(reference)[1])
		isRead = isRead && value != ""
		return dialect.Literal(value)
	})
	return text, isRead
}

// name claims a name for a value. It never takes one that holds another value, or that a server waits for.
func (v *vault) name(ctx context.Context, wanted, value string) string {
	name := dialect.FreeName(wanted, func(name string) bool {
		if _, isClaimed := v.claimed[name]; isClaimed || refersTo(v.held, name) {
			return true
		}
		return !v.isUnused && v.get(ctx, name) != "" && v.get(ctx, name) != value
	})
	v.claimed[name] = value
	return name
}

func refersTo(entries []config.RawEntry, name string) bool {
	reference := []byte(dialect.Reference(name))
	return slices.ContainsFunc(entries, func(e config.RawEntry) bool { return bytes.Contains(e.JSON, reference) })
}

// due returns the names to store.
func (v *vault) due() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.claimed)), func(name string) bool {
		return v.isUnused || v.claimed[name] == "" || v.claimed[name] == v.values[name]
	})
}

// obstacle returns the fault that keeps store from its work, if it has any.
func (v *vault) obstacle() error {
	if len(v.due()) == 0 {
		return nil
	}
	return v.fault
}

func (v *vault) store(ctx context.Context) error {
	if err := v.obstacle(); err != nil {
		return err
	}
	for _, name := range v.due() {
		if err := v.secrets.SetNamed(ctx, name, v.claimed[name]); err != nil {
			return err
		}
		v.stored = append(v.stored, name)
	}
	return nil
}
