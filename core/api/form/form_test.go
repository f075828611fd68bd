package form_test

import (
	"strings"
	"testing"

	"patchbay/core/api/form"
)

func formOf(property string) form.Form {
	return form.New([]byte(`{"type":"object","properties":{"x":` + property + `},
		"$defs":{"a/b":{"type":"integer","maximum":5},"loop":{"$ref":"#/$defs/loop"},"size":{"enum":["S","M"]}}}`))
}

func TestParse(t *testing.T) {
	for _, test := range []struct{ property, typed, want string }{
		{`{"type":"string"}`, ` 12 "a" `, `" 12 \"a\" "`},
		{`{"type":"string"}`, ``, ``},
		{`{"type":"string","maxLength":2}`, `éé`, `"éé"`},
		{`{"type":"string","minLength":3}`, `ab`, `must have 3 or more characters`},
		{`{"type":"string","pattern":"^a"}`, `ba`, `must match ^a`},
		{`{"type":"string","pattern":"(?=a)"}`, `b`, `"b"`},
		{`{"type":"string","format":"email"}`, `Al <a@example.com>`, `must be an email address`},
		{`{"type":"string","format":"date"}`, `2030-02-30`, `must be a date, such as 2030-12-31`},
		{`{"type":"integer"}`, ` 9007199254740993 `, `9007199254740993`},
		{`{"type":"integer"}`, `1.5`, `must be a whole number`},
		{`{"type":"integer","maximum":9007199254740992}`, `9007199254740993`, `must be at most 9007199254740992`},
		{`{"type":"number"}`, `0.10000000000000000001`, `0.10000000000000000001`},
		{`{"type":"number"}`, `1,5`, `must be a number`},
		{`{"type":"number"}`, `1e999999999`, `must be a number`},
		{`{"type":"number","exclusiveMinimum":0}`, `0`, `must be more than 0`},
		{`{"type":"boolean"}`, `"true"`, `must be true or false`},
		{`{"type":["integer","null"]}`, `null`, `null`},
		{`{"type":"integer"}`, `null`, `must be a whole number`},
		{`{"anyOf":[{"$ref":"#/$defs/a~1b"},{"type":"null"}]}`, `6`, `must be at most 5`},
		{`{"allOf":[{"$ref":"#/$defs/size"}]}`, `"L"`, `must be one of the choices`},
		{`{"oneOf":[{"const":1,"title":"One"},{"const":2}]}`, `2`, `2`},
		{`{"type":"array","items":{"$ref":"#/$defs/size"},"maxItems":1}`, `["S", "M"]`, `must have 1 or fewer items`},
		{`{"type":"array","items":{"enum":[1]}}`, `[2]`, `must be a list of the choices`},
		{`{"type":"object"}`, `[]`, `must be a JSON object`},
		{`{"$ref":"#/$defs/loop"}`, "{\n\"a\": 1.0}", `{"a":1.0}`},
		{`{"$ref":"other.json#/a"}`, `{`, `must be JSON`},
		{`true`, `7`, `7`},
	} {
		value, err := formOf(test.property).Fields[0].Parse(test.typed)
		got := string(value)
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s given %q: got %s, want %s", test.property, test.typed, got, test.want)
		}
	}
}

func TestFieldsKeepTheSchemasOrderWordsAndDefaults(t *testing.T) {
	f := form.New([]byte(`{"required":["z","n"],"properties":{
		"z":{"$ref":"#/definitions/d","title":"Near","default":"b"},"n":{"type":["string","null"]},"a":{"type":"string","default":"hi"}},
		"definitions":{"d":{"title":"Far","enum":["a","b"],"enumNames":["Ay"]}}}`))
	z := f.Fields[0]
	if z.Label() != "Near" || z.Choices[0].Label != "Ay" || z.Choices[1].Label != "b" || !z.Chosen(z.Default, z.Choices[1]) {
		t.Errorf("got %+v", z)
	}
	if object, err := f.Object(map[string]string{"z": z.Default, "a": f.Fields[2].Default}); string(object) != `{"z":"b","n":null,"a":"hi"}` {
		t.Errorf("got %s, %v", object, err)
	}
}

func TestWhatFieldsCannotExpressIsFree(t *testing.T) {
	for schema, free := range map[string]bool{
		``: true, `{`: true, `{"oneOf":[{},{}]}`: true, `{"additionalProperties":{}}`: true, `{"type":"object"}`: false, `{"properties":7}`: false,
	} {
		if got := form.New([]byte(schema)).Free; got != free {
			t.Errorf("%s: Free is %v", schema, got)
		}
	}
}

func TestCheckRefusesWithoutQuotingAValue(t *testing.T) {
	f := form.New([]byte(`{"required":["n"],"properties":{"n":{"type":"integer"}}}`))
	for _, content := range []string{`{}`, `["hush"]`, `{"n":"hush"}`, `{"n":1,"n":"hush"}`, `{"n":1,"m":"hush"}`, `{"n":hush}`} {
		if _, err := f.Check([]byte(content)); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", content, err)
		}
	}
}
