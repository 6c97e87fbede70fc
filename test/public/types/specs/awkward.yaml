openapi: 3.1.0
info: { title: Awkward cases, version: 1.0.0 }
components:
  schemas:
    Note: { type: object, required: [text], properties: { text: { type: string } } }
    Job: { type: object, required: [job], properties: { job: { type: integer } } }
    Notes: { type: array, items: { $ref: "#/components/schemas/Note" } }
    Jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
x-parts:
  - &note { schema: { $ref: "#/components/schemas/Note" } }
  - &job { schema: { $ref: "#/components/schemas/Job" } }
  - &notes { $ref: "#/components/schemas/Notes" }
  - &jobs { $ref: "#/components/schemas/Jobs" }
  - &a-note { description: A note, content: { application/json: *note } }
  - &a-job { description: A job, content: { application/json: *job } }
  - &empty { description: No content }
paths:
  /teams/{team}/notes/{note-id}:
    parameters:
      - { name: team, in: path, required: true, schema: { type: string } }
      - { name: note-id, in: path, required: true, schema: { type: integer } }
      - { name: view, in: query, schema: { enum: [short, full] } }
    get:
      parameters:
        - { name: view, in: query, required: true, schema: { enum: [raw] } }
        - { name: X-Region, in: header, required: true, schema: { type: string } }
      responses: { 200: *a-note, 404: *a-job, default: *a-job }
    head:
      responses: { 200: *a-note }
    put:
      requestBody: { required: true, content: { application/json; charset=utf-8: *note } }
      responses: { 200: *a-note, 202: *a-job, 204: *empty }
    patch:
      requestBody: { required: true, content: { application/merge-patch+json: *note } }
      responses:
        2XX: { description: A note, content: { application/vnd.api+json: *note, application/xml: *job } }
    delete:
      responses: { 200: *a-note }
  /undeclared/{id}:
    get:
      responses: { default: *a-job }
    options:
      responses: { 204: *empty }
  /filters:
    get:
      parameters:
        - { name: tags, in: query, schema: { type: array, items: { type: string } } }
        - name: created
          in: query
          style: deepObject
          schema: { oneOf: [{ type: integer }, { type: object, properties: { gte: { type: integer } } }] }
      responses:
        200: { description: A note, content: { "*/*": *note } }
  /optional-body:
    post:
      requestBody: { content: { application/json: *note } }
      responses: { 204: *empty }
  /json-or-form:
    post:
      requestBody:
        required: true
        content: { application/json: *note, application/x-www-form-urlencoded: *note }
      responses: { 204: *empty }
  /forms:
    get:
      parameters:
        - name: filter
          in: query
          required: true
          style: deepObject
          schema: { type: object, required: [notes], properties: { notes: *notes, job: { type: integer } } }
      responses: { 204: *empty }
    post:
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded; charset=utf-8:
            schema:
              type: object
              required: [amount, capture]
              properties:
                amount: { type: integer }
                capture: { type: boolean }
                currency: { type: string, default: eur }
                lines: *notes
                metadata:
                  { anyOf: [{ type: object, additionalProperties: { type: string } }, { enum: [""] }] }
      responses: { 200: *a-note, default: *a-job }
    put:
      requestBody: { content: { application/x-www-form-urlencoded: { schema: {} } } }
      responses: { 204: *empty }
  /failures:
    get:
      responses:
        200: *a-note
        401: *empty
        404: *a-job
        409: { description: Text, content: { text/plain: { schema: { type: string } } } }
        422: { description: Notes, content: { application/problem+json: { schema: *notes } } }
        4XX: *a-note
  /file:
    get:
      responses:
        200: { description: Text, content: { text/plain: { schema: { type: string } } } }
    put:
      requestBody: { required: true, content: { application/octet-stream: { schema: { type: string } } } }
      responses: { 204: *empty }
  /lists/bare:
    get:
      responses:
        200: { description: A page, content: { application/json: { schema: *notes } } }
        204: *empty
  /lists/data-first:
    get:
      responses:
        200:
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: *jobs
                  data: { oneOf: [*notes, { type: "null" }] }
  /lists/items-next:
    get:
      responses:
        200:
          description: A page
          content:
            application/json:
              schema: { type: object, properties: { data: { type: string }, items: *notes, jobs: *jobs } }
  /lists/only-array:
    get:
      responses:
        200:
          description: A page
          content:
            application/json:
              schema: { type: object, properties: { members: *notes, errors: *jobs, error: *jobs } }
  /lists/open-ended:
    get:
      responses:
        200:
          description: A page
          content:
            application/json:
              schema: { type: object, additionalProperties: true, properties: { members: *notes } }
  /lists/two-arrays:
    get:
      responses:
        200:
          description: A page
          content:
            application/json:
              schema: { type: object, properties: { notes: *notes, jobs: *jobs, count: { type: integer } } }
  /lists/undescribed:
    get:
      responses:
        200: { description: A page, content: { application/json: { schema: {} } } }
  /lists/shapeless:
    get:
      responses:
        200: { description: A page, content: { application/json: { schema: { type: object } } } }
  /lists/nested:
    get:
      responses:
        200:
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: { type: object, properties: { notes: *notes, count: { type: integer } } }
                  odata.warnings: *jobs
  /lists/either:
    get:
      responses:
        200: { description: A page, content: { application/json: { schema: *notes } } }
    post:
      responses:
        200: { description: A page, content: { application/json: { schema: *jobs } } }
  /search:
    post:
      requestBody: { required: true, content: { application/json: *note } }
      responses:
        200:
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [hits]
                properties:
                  results: *notes
                  hits: { type: object, required: [rows], properties: { rows: *jobs } }
