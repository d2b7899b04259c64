# The module beside this file is what commit 1f6754c wrote from it. Never edit or renew that module:
#   gatehouse import api.yaml --name crm --role sales --all --out crm
openapi: 3.0.3
info: { title: CRM, version: '1' }
servers: [{ url: 'https://crm.example/v2' }]
security: [{ key: [] }]
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-Key }
  schemas:
    Contact:
      type: object
      properties:
        name: { type: string }
        note: { type: string, nullable: true }
paths:
  /contacts:
    get:
      operationId: listContacts
      parameters:
        - { name: page, in: query, schema: { type: integer } }
        - { name: tags, in: query, explode: false, schema: { type: array, items: { type: string } } }
        - { name: X-Tenant-Id, in: header, schema: { type: string } }
      responses:
        200:
          description: A page.
          content:
            application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Contact' } } }
  /contacts/{id}:
    patch:
      operationId: updateContact
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: '#/components/schemas/Contact' } }
      responses:
        200:
          description: The contact.
          content:
            application/json: { schema: { $ref: '#/components/schemas/Contact' } }
  /contacts/{id}/photo:
    get:
      operationId: getPhoto
      responses:
        200: { description: The photo., content: { image/png: {} } }
    post:
      operationId: setPhoto
      requestBody:
        content:
          multipart/form-data:
            schema:
              properties:
                caption: { type: string }
                photo: { type: string, format: binary }
      responses:
        204: { description: Stored. }
