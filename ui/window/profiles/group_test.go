package profiles_test

import "testing"

func TestAMemberIsListedOnlyWhileTheProfileNamesIt(t *testing.T) {
	f := start(t)
	f.home.Run("profile", "add", "work", "--server", "files")
	f.home.Run("group", "add", "pool", "files", "issues")
	f.WaitForText("Group of 2 servers")
	f.WaitForText("editors get it only as the group pool")
	f.flip("files")
	f.WaitForNoText("only as the group")
}
