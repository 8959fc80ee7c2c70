// Bundled with the real Lexical for the tests that ask for it.
import { registerPlainText } from "@lexical/plain-text";
import { $getRoot, createEditor } from "lexical";

window.mountEditor = (input) => {
  const editor = createEditor({ namespace: "composer" });
  editor.setRootElement(input);
  registerPlainText(editor);
  input.editorText = () => editor.getEditorState().read(() => $getRoot().getTextContent());
};
