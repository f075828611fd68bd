package config

import "testing"

func TestAPatternWithItsServersPrefixIsWarnedOf(t *testing.T) {
	for _, text := range []string{
		`{"mcpServers": {"s": {"command": "x"}},` + "\n" + `"policy": {"deny": ["s__drop"]}}`,
		`{"mcpServers": {"s": {"command": "x",` + "\n" + `"policy": {"ask": ["s__drop"]}}}}`,
		`{"mcpServers": {"s": {"command": "x",` + "\n" + `"excludeTools": ["s__drop"]}}}`,
		`{"mcpServers": {"m": {"command": "x"}}, "groups": {"s": {"members": ["m"],` + "\n" + `"policy": {"deny": ["s__drop"]}}}}`,
	} {
		warnings := mustParse(t, text).Warnings
		if len(warnings) != 1 {
			t.Fatalf("%s gave %v", text, warnings)
		}
		wantProblem(t, &warnings[0], 2, `Write "drop"`)
	}
}

func TestAnotherGatewaysPrefixIsAToolsOwnName(t *testing.T) {
	text := `{"policy": {"deny": ["far__drop"]}, "mcpServers": {"t": {"command": "x"}, "s": {"command": "x", "excludeTools": ["t__drop"]}}}`
	if warnings := mustParse(t, text).Warnings; len(warnings) > 0 {
		t.Errorf("got %v", warnings)
	}
}
