import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';
import importRules from './scripts/import-rules.js';

export default defineConfig(
  { ignores: ['dist', 'test/**/fixtures'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ['{src,migrations,public,examples}/**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-invalid-void-type': 'off',
      '@typescript-eslint/no-meaningless-void-operator': 'off',
    },
  },
  {
    files: ['src/**/*.ts'],
    plugins: { realmgate: { rules: { imports: importRules } } },
    rules: { 'realmgate/imports': 'error' },
  },
  {
    // The process belongs to whoever embeds Realmgate. Only the command may touch it.
    files: ['src/**/*.ts'],
    ignores: ['src/cli/**'],
    rules: {
      'no-console': 'error',
      'no-restricted-properties': [
        'error',
        ...['exit', 'on', 'once', 'stdout', 'stderr'].map((property) => ({ object: 'process', property })),
      ],
    },
  },
);
