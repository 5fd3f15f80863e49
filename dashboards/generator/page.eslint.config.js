// For the node's page, which shares these tools. tsc finds its undefined names.
import js from '@eslint/js';

export default [js.configs.recommended, { rules: { 'no-undef': 'off' } }];
