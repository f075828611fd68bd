package wire

// CheckServer is Check for what servers wrote, such as a batch's answers. It checks structure only.
func CheckServer(data []byte) (Value, error) {
	s := scanner{data: data}
	return s.document()
}
