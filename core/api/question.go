package api

// Question is a server's elicitation that no editor can take.
type Question struct {
	ID      string `json:"id"`
	Server  string `json:"server"`
	Message string `json:"message"`
}
