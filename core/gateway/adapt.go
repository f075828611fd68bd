package gateway

import (
	"github.com/mark3labs/mcp-go/mcp"

	"patchbay/core/wire"
)

// resultForEditor changes only what the editor's revision could not take from the server's.
func (x *exchange) resultForEditor(from wire.Revision, result wire.Value) wire.Frame {
	to := x.session.revision
	switch {
	case from.Stateless() && to.Stateless():
		return wire.Frame{x.withoutPersonsPart(result)}
	case to.Stateless():
		return result.Amend(x.stamp, stampKeys...)
	case from.Stateless():
		result = withObjectContent(result)
	}
	if to < from && to < wire.FirstWithLinks {
		result = mapContent(result, func(block wire.Value) wire.Value { return blockFor(to, block) })
	}
	if from.Stateless() {
		return result.Amend(unstamp, stampKeys...)
	}
	return wire.Frame{result}
}

// mapContent edits the content blocks of a tool's or a prompt's result.
func mapContent(result wire.Value, edit func(wire.Value) wire.Value) wire.Value {
	return result.
		With("content", result.Get("content").Map(edit)).
		With("messages", result.Get("messages").Map(func(message wire.Value) wire.Value {
			return message.With("content", edit(message.Get("content")))
		}))
}

// blockFor wraps content that is newer than the editor, whose validator would
// otherwise throw the whole result away.
func blockFor(editor wire.Revision, block wire.Value) wire.Value {
	switch kind := block.Get("type"); {
	case kind.Is("resource_link"):
		return textBlock(block)
	case kind.Is("audio") && editor < wire.FirstWithAudio:
		audio := wire.Object("uri", wire.String("audio:content")).With("mimeType", block.Get("mimeType")).With("blob", block.Get("data"))
		return block.Without("data", "mimeType").With("type", wire.String("resource")).With("resource", audio)
	default:
		return block
	}
}

func textBlock(value wire.Value) wire.Value {
	return wire.Object("type", wire.String("text")).With("text", wire.String(string(value)))
}

// toolForHandshakeEra drops an output schema that is not an object's, for which
// such an editor would refuse the whole list.
func toolForHandshakeEra(tool wire.Value) wire.Value {
	if tool.Get("outputSchema", "type").Is("object") {
		return tool
	}
	return tool.Without("outputSchema")
}

// withObjectContent moves structured content that is not an object into text,
// unless a text block already says the same.
func withObjectContent(result wire.Value) wire.Value {
	structured := result.Get("structuredContent")
	if structured == nil || structured.IsObject() {
		return result
	}
	result = result.Without("structuredContent")
	var blocks []wire.Value
	for block := range result.Get("content").Elements() {
		if said, err := wire.Check([]byte(block.Get("text").Text())); err == nil && said.Equal(structured) {
			return result
		}
		blocks = append(blocks, block)
	}
	return result.With("content", wire.Array(append(blocks, textBlock(structured))...))
}

// deliverError changes only the codes that one era has and the other has not.
func (x *exchange) deliverError(f *flight, response wire.Message) wire.Frame {
	code := response.Code()
	switch {
	case f.serverIsStateless() == x.session.stateless():
		return x.failure(response)
	case f.serverIsStateless():
		if code == mcp.INVALID_PARAMS && x.request.Method == wire.ReadResource {
			code = mcp.RESOURCE_NOT_FOUND
		}
	case code == mcp.RESOURCE_NOT_FOUND:
		code = mcp.INVALID_PARAMS
	case code == mcp.URL_ELICITATION_REQUIRED:
		if frame := x.requireVisit(response.Error.Get("data", "elicitations")); frame != nil {
			return frame
		}
		code = mcp.INTERNAL_ERROR
	}
	if code != response.Code() {
		response = response.With("error", response.Error.With("code", wire.Int(int64(code))))
	}
	return x.failure(response)
}
