openapi: 3.1.0
info: { title: Echo, version: "1" }
paths:
  /echo:
    get:
      operationId: echo
      summary: Says it back.
      parameters: [{ name: mark, in: query, required: true, schema: { type: string } }]
      responses: { "200": { description: The mark. } }
  /whoami:
    get:
      operationId: whoami
      summary: Says whose token it received.
      parameters: [{ name: mark, in: query, required: true, schema: { type: string } }]
      responses: { "200": { description: The mark and the token's holder. } }
  /failing:
    get:
      operationId: failing
      summary: Answers 504.
      responses: { "200": { description: Never. } }
  /unfinished:
    get:
      operationId: unfinished
      summary: Sends 60 MB and never ends.
      responses: { "200": { description: Never. } }
  /checked:
    post:
      operationId: checked
      summary: Has a schema that is costly to check naively.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                title: { type: string, pattern: '^([A-Za-z0-9]+\s?)*$' }
                items: { type: array, uniqueItems: true }
                file: { type: string, format: byte }
      responses: { "200": { description: The input. } }
