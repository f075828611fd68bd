package config

import (
	"slices"
	"strings"

	"patchbay/core/api"
)

// Report describes the profiles, without the sizes that only a gateway knows. withToken names the clients that have one.
func (p Profiles) Report(withToken []string) api.Profiles {
	report := api.Profiles{Profiles: []api.Profile{}, Clients: []api.ProfileClient{}}
	for _, profile := range p.All {
		report.Profiles = append(report.Profiles, api.Profile{
			Name: profile.Name, Servers: profile.Servers, Search: profile.Search, Error: profile.advice(), Clients: p.ClientsOf(profile.Name),
			IncludeTools: profile.Filter.Include, ExcludeTools: append([]string{}, profile.Filter.Exclude...),
		})
	}
	for _, name := range withToken {
		client := api.ProfileClient{Name: name, HasToken: true}
		if profile := p.Of(name); profile != nil {
			client.Profile, client.Error = profile.Name, profile.advice()
		}
		report.Clients = append(report.Clients, client)
	}
	for _, b := range p.Bindings {
		if !slices.ContainsFunc(withToken, func(name string) bool { return strings.EqualFold(name, b.Client) }) {
			report.Clients = append(report.Clients, api.ProfileClient{Name: b.Client, Profile: b.Profile.Name, Error: b.Profile.advice()})
		}
	}
	slices.SortFunc(report.Clients, func(a, b api.ProfileClient) int { return strings.Compare(a.Name, b.Name) })
	return report
}

func (p *Profile) advice() string {
	if p.Problem == nil {
		return ""
	}
	return p.Problem.Advice()
}
