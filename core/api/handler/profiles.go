package handler

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"patchbay/core/api"
	"patchbay/core/config"
	"patchbay/core/search"
	"patchbay/core/server"
	"patchbay/core/tooldef"
	"patchbay/core/trust"
)

// Each edit answers with all profiles, as they are once it is in force.
func (b Backend) profileRoutes(route router) {
	route(http.MethodGet, "/profiles", b.listProfiles)
	route(http.MethodGet, "/profiles/{name}/tools", b.listProfileTools)
	route(http.MethodPost, "/profiles", editingProfiles(b, http.StatusCreated, func(_ string, change api.ProfileChange) error { return b.Config.AddProfile(change) }))
	route(http.MethodPatch, "/profiles/{name}", editingProfiles(b, http.StatusOK, b.Config.ChangeProfile))
	route(http.MethodPatch, "/profiles/{name}/tools", editingProfiles(b, http.StatusOK, b.switchProfileTool))
	route(http.MethodPut, "/clients/{name}/profile", editingProfiles(b, http.StatusOK, b.bind))
	route(http.MethodDelete, "/profiles/{name}", func(w http.ResponseWriter, r *http.Request) error {
		return b.afterProfileEdit(w, r, http.StatusOK, b.Config.RemoveProfile(r.PathValue("name")))
	})
	route(http.MethodDelete, "/clients/{name}/profile", func(w http.ResponseWriter, r *http.Request) error {
		return b.afterProfileEdit(w, r, http.StatusOK, b.Config.Bind(r.PathValue("name"), ""))
	})
}

func editingProfiles[Body any](b Backend, status int, edit func(name string, body Body) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body Body
		if err := decode(r, &body); err != nil {
			return err
		}
		return b.afterProfileEdit(w, r, status, edit(r.PathValue("name"), body))
	}
}

func (b Backend) afterProfileEdit(w http.ResponseWriter, r *http.Request, status int, err error) error {
	if err == nil {
		err = b.Reload(r.Context())
	}
	if err != nil {
		return profileRefusal(err)
	}
	return b.describeProfiles(w, status)
}

func profileRefusal(err error) error {
	switch {
	case errors.Is(err, config.ErrNoProfile):
		return &api.Error{Status: http.StatusNotFound, Message: err.Error()}
	case errors.Is(err, config.ErrProfileExists), errors.Is(err, config.ErrProfileInUse):
		refusal := asRefusal(err)
		refusal.Status = http.StatusConflict
		return refusal
	}
	return err
}

func (b Backend) bind(client string, binding api.Binding) error {
	if binding.Profile == "" {
		return badRequest(`the body needs "profile"; DELETE frees a client of its profile`)
	}
	if err := trust.CheckName(client); err != nil {
		return err
	}
	return b.Config.Bind(client, binding.Profile)
}

func (b Backend) listProfiles(w http.ResponseWriter, _ *http.Request) error {
	return b.describeProfiles(w, http.StatusOK)
}

func (b Backend) describeProfiles(w http.ResponseWriter, status int) error {
	withToken, err := b.Trust.Names()
	if err != nil {
		return err
	}
	profiles := b.Profiles()
	report := profiles.Report(withToken)
	for i, profile := range profiles.All {
		allowed, listed := b.costOf(profile)
		report.Profiles[i].Allowed, report.Profiles[i].Listed = &allowed, &listed
	}
	writeJSON(w, status, report)
	return nil
}

func (b Backend) costOf(profile *config.Profile) (allowed, listed api.ToolCost) {
	for _, tool := range b.toolsOf(profile) {
		if tool.Enabled {
			allowed.Tools, allowed.Tokens = allowed.Tools+1, allowed.Tokens+tool.Tokens
		}
	}
	if !profile.Search || profile.Problem != nil {
		return allowed, allowed
	}
	for tool := range search.List().Get("tools").Elements() {
		listed.Tools, listed.Tokens = listed.Tools+1, listed.Tokens+tooldef.Tokens(tool.Get("name").Text(), tool)
	}
	return allowed, listed
}

func (b Backend) toolsOf(profile *config.Profile) []api.ProfileTool {
	tools := []api.ProfileTool{}
	for _, s := range b.Servers.Offered() {
		if !profile.Has(s.Name()) {
			continue
		}
		catalog := s.Catalog()
		for _, ref := range catalog.ToolRefs(s.Name()) {
			if item, shown := catalog.List(server.Tools).Find(ref.Name); shown {
				tools = append(tools, api.ProfileTool{
					Server: ref.Server, Name: ref.Name, ExposedName: ref.Exposed, Description: item.Raw.Get("description").Text(),
					Tokens: tooldef.Tokens(ref.Exposed, item.Raw), Enabled: profile.Shows(ref),
				})
			}
		}
	}
	return tools
}

func (b Backend) profileTools(name string) ([]api.ProfileTool, error) {
	profile := b.Profiles().Find(name)
	if profile == nil {
		return nil, profileRefusal(fmt.Errorf("%w %.80q", config.ErrNoProfile, name))
	}
	return b.toolsOf(profile), nil
}

func (b Backend) listProfileTools(w http.ResponseWriter, r *http.Request) error {
	tools, err := b.profileTools(r.PathValue("name"))
	if err == nil {
		writeJSON(w, http.StatusOK, api.ProfileTools{Tools: tools})
	}
	return err
}

func (b Backend) switchProfileTool(name string, request api.ProfileToolSwitch) error {
	if strings.TrimSpace(request.Tool) == "" || request.Enabled == nil {
		return badRequest(`the body needs "tool", a name on /mcp, and "enabled", true or false`)
	}
	tools, err := b.profileTools(name)
	if err != nil {
		return err
	}
	for _, tool := range tools {
		if tool.ExposedName == request.Tool {
			return b.Config.SwitchProfileTool(name, config.ToolRef{Server: tool.Server, Name: tool.Name, Exposed: tool.ExposedName}, *request.Enabled)
		}
	}
	return &api.Error{
		Status: http.StatusNotFound, Message: fmt.Sprintf("the servers of the profile %q offer no tool %.200q", name, request.Tool),
		Hint: "`patchbay profile show NAME` lists the tools.",
	}
}

// applyProfiles gives each bound editor its profile, and the count of tools that this lists.
func (b Backend) applyProfiles(editors []api.Editor) {
	profiles := b.Profiles()
	for i := range editors {
		if profile := profiles.Of(editors[i].ID); profile != nil {
			_, listed := b.costOf(profile)
			editors[i].Profile, editors[i].Tools = profile.Name, &listed.Tools
		}
	}
}
