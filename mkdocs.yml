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
  - Start: index.md
  - Concepts: concepts.md
  - Compared with others: comparison.md
  - Memory:
      - The client: client.md
      - Conversations: conversations.md
      - The rules: rules.md
      - The built-in reader: reader.md
      - Presets: presets.md
      - Models: models.md
      - Recall: recall.md
      - Working memory and the feed: working-memory.md
  - Frameworks:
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
      - Conformance: conformance.md
      - The frameworks' own tests: upstream-tests.md
      - Testing an agent: testing.md
      - Writing an adapter: writing-an-adapter.md
  - Trust:
      - Review and trust: review.md
      - The review page: review-page.md
      - Erasure: erasure.md
      - Proof and backup: backup.md
      - The trust model: trust-model.md
  - Running it:
      - The command line: cli.md
      - Importing: import.md
      - Moving from mem0: from-mem0.md
      - MCP: mcp.md
      - Hooks: hooks.md
      - The server: server.md
      - PostgreSQL: postgres.md
      - Deploying: deploying.md
      - Tracing: tracing.md
      - Repairing a damaged user: repair.md
      - Upgrading: upgrading.md
  - Reference:
      - Python API: api.md
      - Benchmarks: benchmarks.md
      - Faults: faults.md
      - The storage format: storage-format.md
      - Architecture: architecture.md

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
