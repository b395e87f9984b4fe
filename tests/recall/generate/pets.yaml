openapi: 3.1.0
info: {title: Pets API, version: "1", description: Pets and their keepers.}
servers:
  - url: "http://127.0.0.1:{port}/v1"
    variables: {port: {default: "8000"}}
security: [{bearer: []}]
paths:
  /pets:
    get:
      operationId: listPets
      summary: List the pets.
      security: []
      parameters:
        - {name: limit, in: query, description: How many., schema: {type: integer, minimum: 1, maximum: 50, default: 20}}
        - {name: weight, in: query, schema: {type: [number, "null"]}}
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: any, in: query, style: pipeDelimited, schema: {type: array, items: {$ref: "#/components/schemas/Kind"}}}
        - {name: country, in: query, schema: {enum: [no, on, 2026-01-02]}}
        - {name: size, in: query, schema: {anyOf: [{type: integer, enum: [1, 2]}, {type: "null"}]}}
        - {name: sold, in: query, schema: {type: boolean}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: X-Request-ID, in: header, schema: {type: string}}
        - {name: session, in: cookie, schema: {type: string}}
    post:
      operationId: addPet
      requestBody:
        required: true
        content:
          application/xml: {}
          application/json: {schema: {$ref: "#/components/schemas/Pet"}}
  /pets/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: getPet
      security: [{key: [], queryKey: []}, {bearer: []}, {login: []}]
      parameters: [{name: X-Trace, in: header, schema: {type: string}}]
    delete:
      parameters: [{name: sure, in: query, required: true, schema: {type: boolean}}]
  /pets/{name}/photo:
    parameters: [{$ref: "#/components/parameters/Name"}]
    put:
      operationId: putPhoto
      requestBody: {required: true, content: {image/png: {}}}
    post:
      operationId: uploadPhoto
      requestBody: {content: {multipart/form-data: {}}}
  /forms:
    post:
      operationId: sendForm
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {note: {type: string}, n: {type: array, items: {type: integer}}}}
  /class/{id}:
    post:
      operationId: class
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - {name: id, in: query, schema: {type: string}}
        - {name: json, in: query, schema: {type: string}}
        - {name: help, in: query, schema: {type: string}}
        - {name: from, in: query, schema: {type: string}}
        - {name: no-cache, in: query, schema: {type: string}}
        - {name: cache, in: query, schema: {type: boolean}}
        - {name: 名前, in: query, schema: {type: string}}
      requestBody:
        content: {application/json: {schema: {properties: {id: {type: number}, body: {}}}}}
    get:
      operationId: Class
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
components:
  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string}}
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    login: {type: http, scheme: basic}
    key: {type: apiKey, in: header, name: X-Key}
    queryKey: {type: apiKey, in: query, name: key}
  schemas:
    Kind: {type: string, enum: [cat, dog]}
    Named:
      required: [name]
      properties: {name: {type: string}, id: {type: integer, readOnly: true}}
    Pet:
      allOf: [{$ref: "#/components/schemas/Named"}, {$ref: "#/components/schemas/Pet"}]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        age: {type: integer}
        tame: {type: boolean}
        tags: {type: array, items: {type: string}}
        mother: {$ref: "#/components/schemas/Pet"}
        nest: {$ref: "#/components/schemas/Nest"}
    Nest: {type: array, items: {$ref: "#/components/schemas/Nest"}}
