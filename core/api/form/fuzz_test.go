package form_test

import (
	"encoding/json"
	"testing"

	"patchbay/core/api/form"
)

func FuzzAFormAcceptsWhatItMakes(f *testing.F) {
	for property, typed := range map[string]string{
		`{"type":["string","null"],"pattern":"^a","format":"email","maxLength":20}`:  "a@example.com",
		`{"anyOf":[{"$ref":"#/$defs/a~1b"},{"type":"null"}],"default":1}`:            "1e0",
		`{"type":"array","items":{"enum":[1,"a"],"enumNames":["one"]},"minItems":1}`: `[1.0, "a"]`,
		`{"oneOf":[{"const":{"a":[]},"title":"t"}]}`:                                 `{"a":[]}`,
	} {
		f.Add(`{"properties":{"x":`+property+`},"required":["x"],"$defs":{"a/b":{"type":"integer","maximum":5}}}`, typed)
	}
	f.Fuzz(func(t *testing.T, schema, typed string) {
		blank := form.New([]byte(schema))
		filled := map[string]string{}
		for _, field := range blank.Fields {
			filled[field.Name] = typed
			for _, choice := range field.Choices {
				if field.Kind == form.OneOf && !field.Chosen(choice.JSON, choice) {
					t.Errorf("%s cannot be chosen", choice.JSON)
				}
			}
		}
		object, err := blank.Object(filled)
		if err != nil {
			return
		}
		if _, err := blank.Check(object); err != nil || !json.Valid(object) {
			t.Errorf("it made %s, and then says %v", object, err)
		}
	})
}
