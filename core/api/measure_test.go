package api

import "testing"

func TestMeasuresChangeUnitWhereTheyWouldRoundUp(t *testing.T) {
	for _, test := range [][2]string{
		{Millis(0.421).String(), "0.42 ms"},
		{Millis(9.96).String(), "10 ms"},
		{Millis(999.6).String(), "1.0 s"},
		{Millis(59_990).String(), "1 min"},
		{Millis(90_000).String(), "1 min 30 s"},
		{ByteSize(1023), "1023 B"},
		{ByteSize(1536), "1.5 KiB"},
		{ByteSize(1<<20 - 1), "1.0 MiB"},
		{ByteSize(48 << 20), "48 MiB"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}
