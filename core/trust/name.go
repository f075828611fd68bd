package trust

// CheckName returns ErrBadName unless a client can be called that.
func CheckName(name string) error {
	if !isValidName(name) {
		return ErrBadName
	}
	return nil
}
