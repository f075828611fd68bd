package rules

import (
	"context"
	"errors"
	"net/http"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

var errMeanwhile = &api.Error{Message: "the rules were changed elsewhere just now, so nothing was saved", Hint: "Look them over, and try again."}

func (s *scope) revert() {
	s.form.reset(s.saved.Rules)
	s.outcome = nil
	s.render()
}

func (s *scope) save() {
	if !s.form.check() {
		return
	}
	if !s.catchUp() {
		s.render()
		return
	}
	rules, _ := s.form.read()
	s.write(s.form.save, rules, nil)
}

// name gives one tool a verdict of its own or, with "", takes that away.
func (s *scope) name(tool string, verdict api.RuleVerdict) {
	s.write(nil, s.saved.Rules.Naming(tool, verdict), func(verdicts api.Verdicts) []kit.Notice { return overruling(verdicts, tool, verdict) })
}

// write saves rules in place of those last read. Remark may be nil.
func (s *scope) write(progress kit.Progress, rules api.Rules, remark func(api.Verdicts) []kit.Notice) {
	if s.saving {
		return
	}
	s.saving = true
	policy := api.Policy{Rules: rules, Revision: s.saved.Revision}
	kit.Run(s.env.Tasks, progress, func(ctx context.Context) (reading, error) {
		if _, err := s.env.Gateway.SetPolicy(ctx, s.server, policy); err != nil {
			return reading{}, err
		}
		return s.read(ctx)
	}, func(read reading, err error) {
		s.saving, s.outcome = false, nil
		if s.again != nil {
			s.pause() // A load from before the write must not follow it.
			s.load()
		}
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusPreconditionFailed {
			err = errMeanwhile
		}
		if err != nil {
			s.outcome = []kit.Notice{kit.Failure(err)}
			s.render()
			return
		}
		if remark != nil {
			s.outcome = remark(read.verdicts)
		}
		s.take(read, nil)
	})
}
