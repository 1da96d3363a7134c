"use strict";

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const pretty = (value) => JSON.stringify(value, null, 2);

// A schema as the JSON that it describes, with a type in place of each value.
function outline(schema, api) {
  if (schema.$ref) return outline(api.components.schemas[schema.$ref.split("/").pop()], api);
  if (schema.anyOf) {
    const kinds = schema.anyOf.filter((own) => own.type !== "null").map((own) => outline(own, api));
    return kinds.length > 1 ? kinds.map((own) => JSON.stringify(own).replaceAll('"', "")).join(" or ") : kinds[0];
  }
  if (schema.items) return [outline(schema.items, api)];
  if (schema.additionalProperties?.constructor === Object) return { NAME: outline(schema.additionalProperties, api) };
  if (!schema.properties) return schema.enum?.join(" or ") ?? schema.type ?? "any";
  const mark = (name) => (schema.required?.includes(name) ? name : `${name} (optional)`);
  return Object.fromEntries(Object.entries(schema.properties).map(([name, own]) => [mark(name), outline(own, api)]));
}

function example(schema, api) {
  if (schema.examples) return schema.examples[0];
  if (schema.$ref) return example(api.components.schemas[schema.$ref.split("/").pop()], api);
  return Object.fromEntries((schema.required ?? []).map((name) => [name, example(schema.properties[name], api)]));
}

async function send(method, path, body) {
  const token = document.getElementById("token").value.trim();
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  try {
    const response = await fetch(`.${path}`, { method, headers, body });
    return `${response.status}\n${await response.text()}`;
  } catch {
    return "The request could not be sent. Is the server still running, and the token plain text?";
  }
}

function route(method, path, operation, api) {
  const schemaOf = (part) => part?.content?.["application/json"]?.schema;
  const node = element("details", element("summary", `${method} ${path}`), element("p", operation.description ?? ""));
  const request = schemaOf(operation.requestBody);
  if (request) node.append(element("h3", "Request"), element("pre", pretty(outline(request, api))));
  const success = schemaOf(operation.responses["200"]);
  if (success) node.append(element("h3", "Answer"), element("pre", pretty(outline(success, api))));
  const failures = Object.entries(operation.responses).filter(([status]) => status !== "200");
  node.append(element("ul", ...failures.map(([status, own]) => element("li", `${status}: ${own.description}`))));

  const body = request && Object.assign(element("textarea", pretty(example(request, api))), { rows: 6, ariaLabel: "Body" });
  const [button, answer] = [element("button", "Send"), Object.assign(element("pre"), { role: "status" })];
  let latest = 0;
  button.addEventListener("click", async () => {
    const own = ++latest;
    answer.textContent = "Waiting for the answer…";
    const text = await send(method, path, body?.value);
    if (own === latest) answer.textContent = text;
  });
  node.append(body ?? "", button, answer);
  return node;
}

fetch("openapi.json")
  .then((response) => response.json())
  .then((api) => {
    for (const [path, methods] of Object.entries(api.paths)) {
      for (const [method, operation] of Object.entries(methods)) {
        document.getElementById("routes").append(route(method.toUpperCase(), path, operation, api));
      }
    }
  });
