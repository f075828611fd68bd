package api

import (
	"encoding/json"
	"strings"
)

// Catalog is all that a server offered when it last ran. Its text is the server's own.
type Catalog struct {
	// Known is false for a server that has never listed anything.
	Known     bool       `json:"known"`
	Tools     []Tool     `json:"tools"`
	Resources []Resource `json:"resources"`
	Templates []Resource `json:"templates"`
	Prompts   []Prompt   `json:"prompts"`
}

// Tokens is the estimated cost of the tools that editors get.
func (c Catalog) Tokens() (total int) {
	for _, tool := range c.Tools {
		if tool.Enabled {
			total += tool.Tokens
		}
	}
	return total
}

// Tool is one tool of a Catalog.
type Tool struct {
	Name string `json:"name"`
	// ExposedName is its name on /mcp.
	ExposedName string `json:"exposedName"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description"`
	// Enabled is false for a tool that the entry's filter hides.
	Enabled bool `json:"enabled"`
	// Tokens is an estimate: a quarter of the bytes of its name, description and input schema.
	Tokens int `json:"tokens"`
	// Warning says why editors are known to reject it.
	Warning      string          `json:"warning,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Annotations  json.RawMessage `json:"annotations,omitempty"`
}

// Resource is a resource or, with a URI template as its URI, a template.
type Resource struct {
	URI         string `json:"uri"`
	Name        string `json:"name"`
	Description string `json:"description"`
	MIMEType    string `json:"mimeType,omitempty"`
}

// Prompt is one prompt of a Catalog.
type Prompt struct {
	Name        string           `json:"name"`
	ExposedName string           `json:"exposedName"`
	Description string           `json:"description"`
	Arguments   []PromptArgument `json:"arguments"`
}

// PromptArgument is a blank that a Prompt has.
type PromptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
}

// ToolSwitch shows or hides tools, named as their server names them, by editing the config.
type ToolSwitch struct {
	Tools   []string `json:"tools"`
	Enabled *bool    `json:"enabled"`
}

// ToolsSwitched is the outcome of a ToolSwitch.
type ToolsSwitched struct {
	// SpelledOut are the patterns of excludeTools that gave way to an includeTools naming the tools that are on.
	SpelledOut []string `json:"spelledOut"`
}

// Note tells the person of a change beyond the one that they asked for, or is "".
func (s ToolsSwitched) Note() string {
	if len(s.SpelledOut) == 0 {
		return ""
	}
	return "In excludeTools, " + strings.Join(s.SpelledOut, " and ") +
		" gave way to an includeTools that names the tools which are on. Any tool that the server adds later starts switched off."
}

// Progress is a server's word on a call that is running.
type Progress struct {
	Progress float64 `json:"progress"`
	// Total is 0 if it is not known.
	Total   float64 `json:"total"`
	Message string  `json:"message"`
}
