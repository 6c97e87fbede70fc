openapi: 3.1.0
info: { title: Read and write markers, version: "1" }
x-anchors:
  - &user { schema: { $ref: "#/components/schemas/User" } }
  - &a-user { description: A user, content: { application/json: *user } }
paths:
  /users:
    get:
      responses:
        200:
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties: { data: { type: array, items: { $ref: "#/components/schemas/User" } } }
    post:
      requestBody: { required: true, content: { application/json: *user } }
      responses: { 201: *a-user, 409: *a-user }
    put:
      requestBody: { required: true, content: { application/x-www-form-urlencoded: *user } }
      responses: { default: *a-user }
  /files/{+path}:
    get:
      parameters:
        - { name: path, in: path, required: true, schema: { type: string } }
      responses: { 404: *a-user, default: *a-user }
  /teams:
    patch:
      parameters:
        - { name: lead, in: query, style: deepObject, schema: { $ref: "#/components/schemas/User" } }
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Team" } } } }
      responses:
        default:
          description: A team
          content: { application/json: { schema: { $ref: "#/components/schemas/Team" } } }
components:
  schemas:
    Team:
      allOf:
        - { type: object, required: [id], properties: { id: { type: string, readOnly: true } } }
        - type: object
          required: [lead]
          properties: { lead: { oneOf: [{ $ref: "#/components/schemas/User" }, { type: "null" }] } }
    User:
      type: object
      required: [id, name, password]
      properties:
        id: { type: integer, readOnly: true }
        seenAt: { type: [string, "null"], readOnly: true }
        name: { type: string }
        password: { type: string, writeOnly: true }
        friends: { type: array, items: { $ref: "#/components/schemas/User" } }
        position: { type: array, prefixItems: [{ type: number }, { type: string }] }
        labels: { type: object, additionalProperties: { type: string } }
        anything: {}
