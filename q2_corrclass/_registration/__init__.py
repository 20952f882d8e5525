"""What the plugin tells QIIME 2: one module for each family of actions."""
