site_name: Troth
site_description: Memory for AI agents in which a changed fact replaces the old one.

theme:
  name: material
  font: false # the reader's own fonts, so that a page loads nothing from another site
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: teal
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: teal

nav:
  - Start:
      - Install: index.md
      - Tutorial: tutorial.md
  - Guides:
      - Add memory to an agent:
          - Adapters: adapters.md
          - LangGraph: frameworks/langgraph.md
          - Google ADK: frameworks/adk.md
          - CrewAI: frameworks/crewai.md
          - LlamaIndex: frameworks/llamaindex.md
          - AutoGen: frameworks/autogen.md
          - OpenAI Agents SDK: frameworks/openai-agents.md
          - Pydantic AI: frameworks/pydantic-ai.md
          - Agno: frameworks/agno.md
          - Microsoft Agent Framework: frameworks/agent-framework.md
          - TypeScript: typescript.md
          - Testing an agent: testing.md
          - Writing an adapter: writing-an-adapter.md
      - Store and recall:
          - The client: client.md
          - Conversations: conversations.md
          - Reading with a model: models.md
          - Presets: presets.md
          - Recall: recall.md
          - Working memory and the feed: working-memory.md
      - Review and delete:
          - Review and trust: review.md
          - The review page: review-page.md
          - Erasure: erasure.md
      - Connect a coding assistant:
          - Hooks: hooks.md
          - MCP: mcp.md
      - Bring in your data:
          - Importing: import.md
          - Moving from mem0: from-mem0.md
          - Upgrading: upgrading.md
      - Run it in production:
          - The server: server.md
          - PostgreSQL: postgres.md
          - Deploying: deploying.md
          - Tracing: tracing.md
          - Proof and backup: backup.md
          - Repairing a damaged user: repair.md
  - Concepts:
      - How Troth works: concepts.md
      - Glossary: glossary.md
      - The built-in reader: reader.md
      - The trust model: trust-model.md
      - Compared with others: comparison.md
      - Architecture: architecture.md
  - Reference:
      - Python API: api.md
      - The command line: cli.md
      - The rules: rules.md
      - The storage format: storage-format.md
      - Measurements:
          - Benchmarks: benchmarks.md
          - Faults: faults.md
          - Conformance: conformance.md
          - The frameworks' own tests: upstream-tests.md

exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - tables
  - toc: { permalink: true, toc_depth: 3 }
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/_api.py]
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false
            separate_signature: true
            filters: ["!^_", "!^model_config$"]
            show_labels: false
