package api

// Preparation is what is being done to a container's image before it can start.
type Preparation string

// The preparations.
const (
	Pulling  Preparation = "pulling"
	Building Preparation = "building"
)

// Words says it to the person.
func (p Preparation) Words() string {
	if p == Building {
		return "Building its image…"
	}
	return "Pulling its image…"
}
